from conformance.generated import app

app.run()
