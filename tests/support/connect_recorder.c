/* Preloaded, it appends to the file that CONNECT_LOG names each address that a process connects to,
   and each host name that it looks up. Whatever is not 127.0.0.1 is refused as well. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int record(const char *host, int port) {
    int log = open(getenv("CONNECT_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%s:%d\n", host, port);
    close(log);
    return strcmp(host, "127.0.0.1") == 0;
}

int connect(int socket, const struct sockaddr *address, socklen_t length) {
    if (address->sa_family == AF_INET || address->sa_family == AF_INET6) {
        const struct sockaddr_in *four = (const void *)address;
        char host[INET_ADDRSTRLEN] = "IPv6";
        if (address->sa_family == AF_INET) inet_ntop(AF_INET, &four->sin_addr, host, sizeof host);
        if (!record(host, ntohs(four->sin_port))) return errno = ENETUNREACH, -1;
    }
    return ((typeof(connect) *)dlsym(RTLD_NEXT, "connect"))(socket, address, length);
}

int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                struct addrinfo **found) {
    if (host && strcmp(host, "127.0.0.1") && !record(host, 0)) return EAI_NONAME;
    return ((typeof(getaddrinfo) *)dlsym(RTLD_NEXT, "getaddrinfo"))(host, port, hints, found);
}
