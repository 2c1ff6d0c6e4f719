/* `decode TYPE FILE print|discard` decodes each record of a file with asn1c. `print` also writes it as XML without
   white space, since Debian's asn1c has no JSON. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "CallEventDetail.h"
#include "DataInterChange.h"

static int put(const void *text, size_t size, void *unused) {
    return fwrite_unlocked(text, 1, size, stdout) == size ? 0 : -1;
}

int main(int count, char **arguments) {
    asn_TYPE_descriptor_t *type =
        strcmp(arguments[1], "CallEventDetail") == 0 ? &asn_DEF_CallEventDetail : &asn_DEF_DataInterChange;
    int prints = strcmp(arguments[3], "print") == 0;
    FILE *file = fopen(arguments[2], "rb");
    if (!file) return 1;
    fseek(file, 0, SEEK_END);
    size_t size = ftell(file);
    rewind(file);
    char *octets = malloc(size);
    if (fread(octets, 1, size, file) != size) return 1;
    setvbuf(stdout, malloc(1 << 16), _IOFBF, 1 << 16);
    for (size_t at = 0; at < size;) {
        void *record = NULL;
        asn_dec_rval_t result = ber_decode(NULL, type, &record, octets + at, size - at);
        if (result.code != RC_OK) return 1;
        at += result.consumed;
        if (prints && xer_encode(type, record, XER_F_CANONICAL, put, NULL).encoded < 0) return 1;
        /* The end of the process frees the last record at no cost. */
        if (at < size) ASN_STRUCT_FREE(*type, record);
    }
    return 0;
}
