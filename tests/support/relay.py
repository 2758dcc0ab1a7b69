"""A TCP relay on loopback, to cut a real connection with."""

import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self._target = self.server_address[1], ("127.0.0.1", port)
        self._lock, self._sockets, self._is_cut = threading.Lock(), [], False
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def cut(self):
        with self._lock:
            self._is_cut = True
            while self._sockets:
                with suppress(OSError):
                    self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def restore(self):
        self._is_cut = False

    def finish_request(self, near, _address):
        with suppress(OSError), socket.create_connection(self._target) as far:
            with self._lock:
                if self._is_cut:
                    return
                self._sockets += [near, far]
            threading.Thread(target=_copy, args=[far, near], daemon=True).start()
            _copy(near, far)

    def __exit__(self, *_):
        self.cut()
        self.shutdown()
        self.server_close()


def _copy(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_RDWR)
