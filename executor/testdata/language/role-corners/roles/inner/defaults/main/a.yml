inner_default: from a folder
