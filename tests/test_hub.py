from pathlib import Path

import pytest

from vidstyle import ModelError, hub


def test_a_folder_of_models_is_checked():
    folder = Path("models")
    with pytest.raises(ModelError, match="is missing"):
        hub.locate(hub.RESNET18, folder)
    path = folder / hub.RESNET18.repo / hub.FILE_NAME
    path.parent.mkdir(parents=True)
    whole = hub.locate(hub.RESNET18).read_bytes()
    path.write_bytes(whole)
    assert hub.locate(hub.RESNET18, folder) == path
    path.write_bytes(whole[:-1])
    with pytest.raises(ModelError, match="is damaged"):
        hub.locate(hub.RESNET18, folder)
