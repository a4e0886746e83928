"""One module a page. They only read: every write goes from the browser to the REST API."""
