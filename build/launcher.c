// The one-file build's front: it unpacks the frozen folder into the cache, once, and then becomes it.
//
// It stays as no outer process, so signals and SIGKILL reach needle itself. The models are never
// unpacked: needle reads them from this file, at the offset that it is given.

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <mach-o/ldsyms.h>
#define FILE_START ((const char *)&_mh_execute_header)
#define USER_CACHE "Library/Caches"
#else
#include <sys/auxv.h>
extern const char __ehdr_start[];
#define FILE_START __ehdr_start
#define USER_CACHE ".cache"
#endif

enum { UNPACKED_AT = 1000000000, UNUSED_SECONDS = 30 * 86400, EXIT_UNPACKING = 8 };

typedef struct {
    uint64_t size, packed;  // a link has no size, and its target for content
    char name[240];
    char content[];
} Entry;

extern const char archive[], archive_end[], models[];

static char *join(const char *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) abort();
    return path;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *cache_folder(char **arguments) {
    const char *given = variable("NEEDLE_CACHE_DIR"), *home = variable("HOME");
    for (; *arguments; arguments++) {
        if (!strcmp(*arguments, "--cache-dir") && arguments[1]) given = *++arguments;
        else if (!strncmp(*arguments, "--cache-dir=", 12)) given = *arguments + 12;
    }
    if (given) return given;
    if (variable("XDG_CACHE_HOME")) return join(variable("XDG_CACHE_HOME"), "needle");
    struct passwd *user = home ? NULL : getpwuid(getuid());
    return home || user ? join(home ? home : user->pw_dir, USER_CACHE "/needle") : NULL;
}

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0700);
    }
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    remove(path);
    return 0;
}

static void remove_tree(const char *path) { nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS); }

static bool write_content(const Entry *entry, const char *path) {
    static char buffer[1 << 20];
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {entry->content, entry->packed, 0};
    bool sound = true;
    for (size_t more = entry->size; sound && more;) {
        ZSTD_outBuffer out = {buffer, sizeof buffer, 0};
        more = ZSTD_decompressStream(stream, &out, &in);
        if (ZSTD_isError(more) || (more && !out.pos && in.pos == in.size)) sound = false, errno = EILSEQ;
        else sound = fwrite(buffer, 1, out.pos, file) == out.pos;
    }
    ZSTD_freeDStream(stream);
    sound = sound && !fflush(file) && !fchmod(fileno(file), 0700) && !fsync(fileno(file));
    struct timeval times[2] = {{UNPACKED_AT, 0}, {UNPACKED_AT, 0}};
    return !fclose(file) && sound && !utimes(path, times);
}

// Writes the files that are missing or were changed.
static bool unpack(const char *folder) {
    char *partial = join(folder, "partial");
    for (const char *at = archive; at < archive_end;) {
        const Entry *entry = (const Entry *)at;
        at = entry->content + (entry->packed + 7) / 8 * 8;
        char *path = join(folder, entry->name);
        bool is_link = !entry->size && entry->packed;
        struct stat facts;
        if (!lstat(path, &facts) && (is_link || (facts.st_size == (off_t)entry->size && facts.st_mtime == UNPACKED_AT)))
            continue;
        make_parents(path);
        if (is_link ? symlink(entry->content, path) : !write_content(entry, partial) || rename(partial, path)) {
            int cause = errno;
            unlink(partial);
            errno = cause;
            return false;
        }
    }
    return true;
}

// Removes other releases' folders that are not running and have not been started for a month.
static void remove_unused(const char *runtimes) {
    DIR *listing = opendir(runtimes);
    for (struct dirent *item; listing && (item = readdir(listing));) {
        char *folder = join(runtimes, item->d_name);
        int use = item->d_name[0] == '.' ? -1 : open(join(folder, "in-use"), O_RDONLY);
        struct stat facts;
        if (use < 0) continue;
        if (!fstat(use, &facts) && facts.st_mtime < time(NULL) - UNUSED_SECONDS && !flock(use, LOCK_EX | LOCK_NB))
            remove_tree(folder);
        close(use);
    }
    if (listing) closedir(listing);
}

// Returns only if it fails.
static void start_from(const char *folder, char **arguments) {
    char *mark = join(folder, "in-use");
    make_parents(mark);
    int use = open(mark, O_RDONLY | O_CREAT, 0600);
    if (use < 0) return;
    flock(use, LOCK_SH);  // held for as long as needle runs
    utimes(mark, NULL);
    int turn = open(folder, O_RDONLY | O_CLOEXEC);
    flock(turn, LOCK_EX);
    if (unpack(folder)) execv(join(folder, "needle"), arguments);
    int cause = errno;
    close(turn);
    close(use);
    errno = cause;
}

// Leaves a process behind that removes the folder when this one ends, however it ends.
static void remove_at_end(const char *folder) {
    int ends[2];
    if (pipe(ends)) return;
    if (!fork()) {
        if (setsid() < 0 || fork()) _exit(0);
        dup2(ends[0], 0);
        close(ends[1]);
        for (int other = 1; other < 1024; other++) close(other);
        for (char byte; read(0, &byte, 1) < 0 && errno == EINTR;) continue;
        remove_tree(folder);
        _exit(0);
    }
    wait(NULL);
    close(ends[0]);
}

static void name_own_file(void) {
    char path[PATH_MAX], *value;
#ifdef __APPLE__
    char given[PATH_MAX];
    _NSGetExecutablePath(given, &(uint32_t){sizeof given});
#else
    const char *given = (const char *)getauxval(AT_EXECFN);
#endif
    if (realpath(given, path) && asprintf(&value, "%td:%s", models - FILE_START, path) > 0) setenv("_NEEDLE_FILE", value, 1);
}

int main(int count, char **arguments) {
    name_own_file();
    setenv("PYINSTALLER_RESET_ENVIRONMENT", "1", 1);  // the app that starts us may be frozen too
    const char *cache = cache_folder(arguments);
    int cause = ENOENT;
    if (cache) {
        char *runtimes = join(cache, "runtime"), *own = join(runtimes, VERSION);
        if (access(own, F_OK)) remove_unused(runtimes);
        start_from(own, arguments);
        cause = errno;
    }
    char *temporary = join(variable("TMPDIR") ? variable("TMPDIR") : "/tmp", "needle-XXXXXX");
    if (mkdtemp(temporary)) {
        remove_at_end(temporary);
        if (!cache) setenv("NEEDLE_CACHE_DIR", temporary, 1);  // this user has no home
        start_from(temporary, arguments);
    }
    fprintf(stderr, "needle: error: cannot unpack and run itself in %s (%s), ", cache ? cache : "a cache folder", strerror(cause));
    fprintf(stderr, "nor in the temporary folder (%s); try another --cache-dir\n", strerror(errno));
    return EXIT_UNPACKING;
}
