name: @ID@
version: @VERSION@
description: @DESCRIPTION@
