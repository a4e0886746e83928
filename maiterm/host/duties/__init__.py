"""The host's jobs. Each module here has `async def run(host)`, which is started again if it raises."""
