import pytest


@pytest.fixture(scope="session")
def _shared_editor():
    from tests.integrations.lsp.editor import editor_session

    with editor_session() as editor:
        yield editor


@pytest.fixture
def editor(_shared_editor):
    """A server with VS Code's capabilities. Starting one takes most of a test's time, so it is shared."""
    yield _shared_editor
    _shared_editor.close_all()
    assert not [message for message in _shared_editor.client.messages if "Error in server" in message.message]
