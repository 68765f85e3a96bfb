base: inventory all
from_all: inventory
tier: all
