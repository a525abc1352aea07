name: bookmarks
title: Bookmarks
version: 0.1.0
description: Saves links, and finds them again.
instructions: Search before you save, since saving a URL again replaces its title and tags.

tools:
  - name: save_bookmark
    description: Save a link under a title, with any tags.
    input: bookmarks.contracts.Bookmark
    output: bookmarks.contracts.Saved
    annotations: {destructive: false, idempotent: true, open_world: false}
  - name: search_bookmarks
    description: Find saved links by words in their title or URL, or by tag.
    input: bookmarks.contracts.Search
    output: bookmarks.contracts.Found
    annotations: {read_only: true, open_world: false}
  - name: delete_bookmark
    description: Delete a saved link, once the user has agreed.
    input: bookmarks.contracts.Link
    annotations: {destructive: true, open_world: false}

resources:
  - name: reading_list
    description: Every saved link, as Markdown.
    uri: bookmarks://all
    mime_type: text/markdown
