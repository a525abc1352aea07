from ferry.generated import app

app.main()
