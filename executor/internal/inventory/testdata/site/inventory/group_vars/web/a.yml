order: first
from_all: web
layer: inventory web
