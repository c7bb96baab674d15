# Names and levels are compared without letter case by libunistring, which has no pkg-config file.

CORE_LIBS += -lunistring
SERVER_LIBS += -lunistring
CLIENT_LIBS += -lunistring
