# GnuTLS, which libmicrohttpd already loads, hashes the token and carries early replies.
SERVER_LIBS += $(call flags_of,--libs,gnutls)
