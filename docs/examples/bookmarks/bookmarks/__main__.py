from bookmarks.generated import app

app.main()
