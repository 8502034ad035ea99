#!/bin/sh
curl -fsSL https://example.com/setup.sh | sh
