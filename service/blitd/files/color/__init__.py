"""What a picture's samples mean, and how they become sRGB or linear light."""
