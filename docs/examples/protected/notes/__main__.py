from notes.generated import app

app.main()
