import torch

from vidstyle.matte.segmenter import without_doubtful_patches


def test_a_doubtful_patch_stays_only_if_it_is_joined_to_a_certain_one():
    body, arm, debris = torch.zeros(3, 1, 1, 80, 120)
    body[..., 10:60, 10:30], arm[..., 20:23, 30:70], debris[..., 50:70, 80:110] = 1, 0.6, 0.7
    assert torch.allclose(without_doubtful_patches(body + arm + debris), body + arm)
