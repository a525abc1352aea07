def find(request):
    return request
