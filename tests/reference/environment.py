"""Light from every direction, integrated by brute force in float64."""

import numpy as np

from tests.reference.cubes import cube_directions


def panorama_directions(width, height):
    """Of the texels' centres, shaped (height, width, 3)."""
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    longitude, sine = (u - 0.5) * 2 * np.pi, np.sin(v * np.pi)
    return np.stack([sine * np.sin(longitude), np.cos(v * np.pi), -sine * np.cos(longitude)], -1)


def directions_and_solid_angles(texels):
    """Of a panorama shaped (height, width, channels), or of a cube, with a row for each texel."""
    height, width = texels.shape[-3:-1]
    if texels.ndim == 3:
        bands = -np.diff(np.cos(np.linspace(0, np.pi, height + 1))) * 2 * np.pi / width
        return panorama_directions(width, height).reshape(-1, 3), np.repeat(bands, width)
    x, y = np.meshgrid(*[np.linspace(-1, 1, width + 1)] * 2)
    angles = np.diff(np.diff(np.arctan2(x * y, np.sqrt(1 + x * x + y * y)), axis=0), axis=1)
    return cube_directions(width).reshape(-1, 3), np.tile(angles.ravel(), 6)


def total_light(texels):
    return directions_and_solid_angles(texels)[1] @ texels.reshape(-1, texels.shape[-1])


def irradiance(texels, normals):
    """Divided by π."""
    directions, angles = directions_and_solid_angles(texels)
    return np.maximum(normals @ directions.T, 0) * angles @ texels.reshape(len(angles), -1) / np.pi


def ggx(texels, normals, roughness):
    """The split sum's first factor, with the view along the normal."""
    directions, angles = directions_and_solid_angles(texels)
    cosines, alpha = normals @ directions.T, roughness**2
    to_half_vector_squared = (1 + cosines) / 2
    distribution = alpha**2 / (np.pi * (to_half_vector_squared * (alpha**2 - 1) + 1) ** 2)
    weights = distribution * np.maximum(cosines, 0) * angles
    return weights @ texels.reshape(len(angles), -1) / weights.sum(-1, keepdims=True)
