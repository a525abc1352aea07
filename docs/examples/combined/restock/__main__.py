from restock.generated import app

app.main()
