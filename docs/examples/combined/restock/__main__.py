from restock.generated import app

app.run()
