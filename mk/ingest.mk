# Checksums of stored datasets, and Unicode checks of uploads.

SERVER_LIBS += -lxxhash -lunistring
