package toolchain

import (
	"fmt"
	"path/filepath"

	"proofgate/internal/sandbox"
)

// Browser, among a request's placeholders, asks for Chromium. Reproducers have no such placeholder.
const Browser = "BROWSER"

// configureBrowser goes past the script that distributions put on PATH, which reads settings that a box lacks.
func configureBrowser(a *assembly, found *installation) error {
	if !a.finder.hostTools {
		return nil
	}
	launcher := realPath(found.program)
	name := filepath.Base(launcher)
	for _, program := range []string{
		launcher, filepath.Join(filepath.Dir(launcher), "chrome"), filepath.Join("/usr/lib", name, name),
		"/usr/lib64/chromium-browser/chromium-browser", "/usr/lib/chromium/chromium",
	} {
		dir := filepath.Dir(program)
		// The repository must not supply the judge of its own pages.
		if isNative(program) && isFile(filepath.Join(dir, "resources.pak")) && !a.finder.searchFrom(a.request.Root).inCheckout(program) {
			*found = installation{program: program, visible: []string{dir}, rank: found.rank}
			return nil
		}
	}
	return fmt.Errorf("%s only starts a browser that is kept elsewhere, such as a snap: install Debian's chromium, or Google Chrome", found.program)
}

// BrowserArgv starts a kit's browser with no window, and with its DevTools protocol on a port of the box's loopback.
func (k Kit) BrowserArgv(port int) []string {
	return []string{
		k.Tools[Browser], "--headless", fmt.Sprint("--remote-debugging-port=", port), "--remote-allow-origins=*", "--user-data-dir=/tmp/browser",
		// The box is its sandbox, and allows no other inside.
		"--no-sandbox", "--no-zygote", "--disable-gpu", "--in-process-gpu", "--disable-software-rasterizer",
		"--no-first-run", "--no-proxy-server", "--disable-background-networking", "--disable-component-update", "--disable-extensions",
		"--disable-component-extensions-with-background-pages", "--disable-default-apps", "--disable-sync", "--disable-breakpad",
		"--mute-audio", "--password-store=basic", "about:blank",
	}
}

// BrowserLimits gives a box that holds a browser room for it.
func BrowserLimits(l sandbox.Limits) sandbox.Limits {
	return sandbox.Limits{CPUs: max(2, l.CPUs), MemoryMB: max(2048, l.MemoryMB), PIDs: max(512, l.PIDs), DiskMB: max(512, l.DiskMB)}
}
