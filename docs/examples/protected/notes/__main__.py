from notes.generated import app

app.run()
