// A JVM agent for tests, which lets Netty's own kqueue classes run on Linux.
//
// The JVM looks for native methods in its agents too. So under -agentpath Netty finds these bound
// already, and never gets to its loader or its check of the operating system. The plain socket
// calls (read, accept, ...) are the same C in both transports, and come from Netty's epoll library.
//
// It models two parts of macOS: kevent(), and the refusal of options by a socket that is shut in
// both directions. Sockets are otherwise Linux's, and there is no TCP Fast Open.
#define _GNU_SOURCE
#include <errno.h>
#include <jni.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

// ---- kevent(), with the layout and the numbers of macOS's sys/event.h ----

struct kevent {
  uintptr_t ident;
  int16_t filter;
  uint16_t flags;
  uint32_t fflags;
  intptr_t data;
  void *udata;
};

enum { EVFILT_READ = -1, EVFILT_WRITE = -2, EVFILT_USER = -10, EVFILT_SOCK = -13 };
enum { EV_ADD = 1, EV_DELETE = 2, EV_ENABLE = 4, EV_DISABLE = 8, EV_CLEAR = 0x20 };
enum { EV_ERROR = 0x4000, EV_EOF = 0x8000 };
enum { NOTE_CONNRESET = 1, NOTE_READCLOSED = 2, NOTE_DISCONNECTED = 0x1000 };

// One filter on one socket. The inode tells the socket from a later one with the same descriptor.
struct note {
  struct kevent event;
  ino_t inode;
};

struct queue {
  struct note *notes;
  int count;
};

// A queue is an eventfd, which also carries its wake-ups. Only its loop's thread uses its entry.
enum { MOST_DESCRIPTORS = 1 << 20 };
static struct queue queues[MOST_DESCRIPTORS];

// Whether this thread has polled a queue. Loops on other transports keep Linux's behaviour.
static __thread bool on_kqueue;

static ino_t inode_of(int fd) {
  struct stat status;
  return fstat(fd, &status) ? 0 : status.st_ino;
}

static int kqueue(void) {
  int kq = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (kq >= MOST_DESCRIPTORS) abort();
  if (kq >= 0) queues[kq].count = 0;
  return kq;
}

// Adds or deletes a filter. Returns 0, or the error.
static int apply(struct queue *queue, const struct kevent *change) {
  if (change->flags & EV_CLEAR) {
    fputs("The kqueue agent does not model edge-triggered filters\n", stderr);
    abort();
  }
  ino_t inode = inode_of(change->ident);
  bool existed = false;
  for (int i = 0; i < queue->count; i++) {
    struct note *note = &queue->notes[i];
    if (note->event.ident == change->ident && note->event.filter == change->filter) {
      existed = note->inode == inode;
      *note = queue->notes[--queue->count];
      break;
    }
  }
  if (change->flags & EV_DELETE) return existed ? 0 : ENOENT;
  if (!inode) return EBADF;
  queue->notes = realloc(queue->notes, (queue->count + 1) * sizeof(struct note));
  queue->notes[queue->count++] = (struct note){*change, inode};
  return 0;
}

static short poll_events(int filter) {
  return filter == EVFILT_READ ? POLLIN | POLLRDHUP : filter == EVFILT_WRITE ? POLLOUT : POLLRDHUP;
}

// Returns whether a filter fires in this state of its socket, and sets the event's flags.
static bool fires(struct kevent *event, short state) {
  if (event->filter == EVFILT_SOCK) {
    event->flags |= EV_EOF;
    event->fflags = NOTE_READCLOSED | (state & POLLHUP ? NOTE_DISCONNECTED : 0);
    return state & POLLRDHUP;
  }
  if (state & (event->filter == EVFILT_WRITE ? POLLHUP : POLLRDHUP)) event->flags |= EV_EOF;
  event->fflags = 0;
  return state & (poll_events(event->filter) | POLLERR);
}

static int wait_for_events(int kq, struct kevent *out, int room, const struct timespec *limit) {
  struct queue *queue = &queues[kq];

  // One entry for each descriptor, at its number: poll takes no more than the process may open.
  int size = kq + 1;
  for (int i = 0; i < queue->count; i++) size = MAX(size, (int) queue->notes[i].event.ident + 1);
  struct pollfd *fds = calloc(size, sizeof *fds);
  for (int fd = 0; fd < size; fd++) fds[fd].fd = -1;
  for (int i = 0; i < queue->count; i++) {
    struct kevent *event = &queue->notes[i].event;
    fds[event->ident].fd = event->ident;
    fds[event->ident].events |= poll_events(event->filter);
  }
  fds[kq] = (struct pollfd){.fd = kq, .events = POLLIN};
  if (ppoll(fds, size, limit, NULL) < 0) {
    int error = errno;
    free(fds);
    return -error;
  }

  int count = 0;
  eventfd_t wake_ups;
  if (fds[kq].revents && !eventfd_read(kq, &wake_ups)) {
    out[count++] = (struct kevent){.filter = EVFILT_USER};
  }
  int kept = 0;
  for (int i = 0; i < queue->count; i++) {
    struct note note = queue->notes[i];
    short state = fds[note.event.ident].revents;
    if (state && inode_of(note.event.ident) != note.inode) continue; // A close drops the filters.
    queue->notes[kept++] = note;
    if (count < room && fires(&note.event, state)) out[count++] = note.event;
  }
  queue->count = kept;
  free(fds);
  return count;
}

// Returns the number of events, or the negated error.
static int kevent(int kq, const struct kevent *changes, int change_count, struct kevent *out,
                  int room, const struct timespec *limit) {
  on_kqueue = true;
  int failed = 0;
  for (int i = 0; i < change_count; i++) {
    int error = apply(&queues[kq], &changes[i]);
    if (!error) continue;
    if (failed == room) return -error;
    out[failed] = changes[i];
    out[failed].flags |= EV_ERROR;
    out[failed++].data = error;
  }
  // After a failed change, the kernel neither waits nor looks for events.
  return failed ? failed : wait_for_events(kq, out, room, limit);
}

// ---- Socket options ----

static void throw_channel_exception(JNIEnv *env, const char *call, int error) {
  char message[128];
  snprintf(message, sizeof message, "%s() failed: %s", call, strerror(error));
  (*env)->ThrowNew(env, (*env)->FindClass(env, "io/netty/channel/ChannelException"), message);
}

// macOS gives EINVAL once a socket can neither send nor receive, as after a reset.
static void set_option(JNIEnv *env, int fd, int level, int name, void *value, socklen_t size) {
  struct pollfd state = {.fd = fd, .events = POLLRDHUP};
  int shut = POLLRDHUP | POLLHUP;
  if (on_kqueue && poll(&state, 1, 0) > 0 && (state.revents & shut) == shut) {
    throw_channel_exception(env, "setsockopt", EINVAL);
  } else if (setsockopt(fd, level, name, value, size)) {
    throw_channel_exception(env, "setsockopt", errno);
  }
}

static void set_no_delay(JNIEnv *env, jclass type, jint fd, jint on) {
  set_option(env, fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

static void set_keep_alive(JNIEnv *env, jclass type, jint fd, jint on) {
  set_option(env, fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

static void set_linger(JNIEnv *env, jclass type, jint fd, jint seconds) {
  struct linger linger = {.l_onoff = seconds >= 0, .l_linger = MAX(seconds, 0)};
  set_option(env, fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
}

// ---- Netty's native methods ----

#define NATIVE(result, class, name, ...) \
  JNIEXPORT result Java_io_netty_channel_kqueue_##class##_##name(JNIEnv *env, jclass type, ##__VA_ARGS__)
#define CONSTANT(name, value) \
  NATIVE(jint, KQueueStaticallyReferencedJniMethods, name) { return value; }
#define OFFSET(name, field) \
  NATIVE(jint, Native, name) { return offsetof(struct kevent, field); }

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) { return JNI_OK; }

CONSTANT(evAdd, EV_ADD)
CONSTANT(evEnable, EV_ENABLE)
CONSTANT(evDisable, EV_DISABLE)
CONSTANT(evDelete, EV_DELETE)
CONSTANT(evClear, EV_CLEAR)
CONSTANT(evEOF, (jshort) EV_EOF)
CONSTANT(evError, EV_ERROR)
CONSTANT(noteReadClosed, NOTE_READCLOSED)
CONSTANT(noteConnReset, NOTE_CONNRESET)
CONSTANT(noteDisconnected, NOTE_DISCONNECTED)
CONSTANT(evfiltRead, EVFILT_READ)
CONSTANT(evfiltWrite, EVFILT_WRITE)
CONSTANT(evfiltUser, EVFILT_USER)
CONSTANT(evfiltSock, EVFILT_SOCK)
CONSTANT(connectResumeOnReadWrite, 0)
CONSTANT(connectDataIdempotent, 0)
CONSTANT(fastOpenClient, 0)
CONSTANT(fastOpenServer, 0)

OFFSET(offsetofKEventIdent, ident)
OFFSET(offsetofKEventFlags, flags)
OFFSET(offsetofKEventFFlags, fflags)
OFFSET(offsetofKEventFilter, filter)
OFFSET(offsetofKeventData, data)
OFFSET(offsetofKeventUdata, udata)

NATIVE(jint, Native, sizeofKEvent) { return sizeof(struct kevent); }

// Loads the plain socket calls, and replaces those that set the options above.
NATIVE(jint, Native, registerUnix) {
  static const JNINativeMethod setters[] = {
      {"setTcpNoDelay", "(II)V", set_no_delay},
      {"setKeepAlive", "(II)V", set_keep_alive},
      {"setSoLinger", "(II)V", set_linger},
  };
  jclass epoll = (*env)->FindClass(env, "io/netty/channel/epoll/Epoll");
  if (!epoll) return 0;
  jmethodID load = (*env)->GetStaticMethodID(env, epoll, "ensureAvailability", "()V");
  (*env)->CallStaticVoidMethod(env, epoll, load);
  if ((*env)->ExceptionCheck(env)) return 0;

  // Loading io_uring binds the socket calls once more, so that must not come later.
  jclass ring = (*env)->FindClass(env, "io/netty/channel/uring/IoUring");
  if (ring) (*env)->GetStaticMethodID(env, ring, "isAvailable", "()Z"); // Initializes the class.
  (*env)->ExceptionClear(env);

  jclass socket = (*env)->FindClass(env, "io/netty/channel/unix/Socket");
  return (*env)->RegisterNatives(env, socket, setters, sizeof setters / sizeof *setters);
}

NATIVE(jint, Native, kqueueCreate) {
  int kq = kqueue();
  if (kq < 0) throw_channel_exception(env, "kqueue", errno);
  return kq;
}

NATIVE(jint, Native, keventAddUserEvent, jint kq, jint ident) { return 0; }

NATIVE(jint, Native, keventTriggerUserEvent, jint kq, jint ident) {
  return eventfd_write(kq, 1) ? -errno : 0;
}

NATIVE(jint, Native, keventWait, jint kq, jlong changes, jint change_count, jlong events, jint room,
       jint seconds, jint nanos) {
  struct timespec limit = {seconds, nanos};
  int count =
      kevent(kq, (struct kevent *) changes, change_count, (struct kevent *) events, room, &limit);
  return count == -EINTR ? 0 : count;
}

NATIVE(void, KQueueEventArray, evSet, jlong at, jint ident, jshort filter, jshort flags,
       jint fflags, jlong data, jlong udata) {
  *(struct kevent *) at = (struct kevent){ident, filter, flags, fflags, data, (void *) udata};
}

static jfieldID field(JNIEnv *env, jobject owner, const char *name, const char *signature) {
  return (*env)->GetFieldID(env, (*env)->GetObjectClass(env, owner), name, signature);
}

NATIVE(jlong, BsdSocket, sendFile, jint socket, jobject region, jlong base, jlong done,
       jlong length) {
  jfieldID file_field = field(env, region, "file", "Ljava/nio/channels/FileChannel;");
  jobject file = (*env)->GetObjectField(env, region, file_field);
  jobject fd = (*env)->GetObjectField(env, file, field(env, file, "fd", "Ljava/io/FileDescriptor;"));
  off_t from = base + done;
  ssize_t sent = sendfile(socket, (*env)->GetIntField(env, fd, field(env, fd, "fd", "I")), &from, length);
  if (sent < 0) return -errno;
  (*env)->SetLongField(env, region, field(env, region, "transferred", "J"), done + sent);
  return sent;
}

NATIVE(void, BsdSocket, setTcpFastOpen, jint socket, jint on) {}
