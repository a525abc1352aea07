def test_find(client):
    # client.call("find", {})
    assert "find" in client.list_tools()
