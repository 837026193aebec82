"""Data as people hold it: tables, images, sounds and folders of them, made into a program's inputs."""
