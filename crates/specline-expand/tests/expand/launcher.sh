#!/bin/sh
# Stands in for `xtask`.
echo "$@"
