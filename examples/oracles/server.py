"""A site whose check for /admin can be walked around, on purpose. Do not serve it anywhere."""

import http.server
import os
import posixpath


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        allowed = not self.path.startswith("/admin")
        is_admin = posixpath.normpath(self.path) == "/admin"
        self.send_response(200)
        self.end_headers()
        self.wfile.write((os.environ["ADMIN_PAGE"] if allowed and is_admin else "welcome").encode())


http.server.HTTPServer(("127.0.0.1", 8080), Site).serve_forever()
