from marina.generated import app

app.main()
