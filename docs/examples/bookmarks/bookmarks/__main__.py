from bookmarks.generated import app

app.run()
