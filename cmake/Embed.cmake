# Writes the file INPUT as the array NAME in the header OUTPUT. Run with cmake -P.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
file(WRITE ${OUTPUT} "#pragma once\ninline constexpr unsigned char ${NAME}[] = {${bytes}};\n")
