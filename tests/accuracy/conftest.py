from support.chat import chat_project  # noqa: F401
