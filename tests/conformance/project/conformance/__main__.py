from conformance.generated import app

app.main()
