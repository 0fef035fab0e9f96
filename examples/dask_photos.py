"""Counts the faces in many photos with Dask: dask_photos.py PHOTO..."""

import sys

import cv2
import dask.bag

from rafter import CascadeClassifier


def count_faces(path: str, classifier: CascadeClassifier) -> int:
    return len(classifier.detectMultiScale(cv2.imread(path)))


if __name__ == "__main__":
    paths = sys.argv[1:]
    faces = CascadeClassifier("frontalface_default")
    counts = dask.bag.from_sequence(paths).map(count_faces, faces).compute()
    for path, count in zip(paths, counts, strict=True):
        print(path, count)
