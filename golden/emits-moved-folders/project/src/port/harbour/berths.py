def find(request):
    return str(request.number)
