package attempt

import (
	"context"
	"maps"
	"slices"

	"proofgate/internal/sandbox"
)

// openClient gives the run step a box that shares only the loopback with the servers.
func (e *execution) openClient(ctx context.Context) error {
	if len(e.servers) == 0 {
		return nil
	}
	// What the servers run may come from the checkout, and the client does without it.
	request := e.request
	request.Root, request.Absent = "", e.revision.DependencyDir()
	request.Programs, request.Offered, request.Commands = nil, request.Programs, [][]string{e.reproducer.Run}
	kit, err := e.findKit(request)
	if err != nil {
		return err
	}
	tree := e.built.over(&sandbox.Tree{Path: e.tree.Path})
	files := e.scriptFiles()
	if e.built != nil {
		withheld := slices.DeleteFunc(slices.Collect(maps.Keys(e.reproducer.Files)), func(name string) bool { return files[name] != nil })
		tree.Layers, files = append(tree.Layers, &sandbox.Layer{Removed: withheld}), nil
	}
	client, err := e.open(ctx, sandbox.Spec{Workspace: tree, Lang: e.reproducer.Lang, LoopbackOf: e.target.Box}, kit, false)
	if err != nil {
		return err
	}
	client.arming, e.client = e.arming, client
	e.cleanup = append(e.cleanup, func() { client.Close() })
	if input := e.inputFiles(client); input != nil {
		if err := client.WriteFiles(input); err != nil {
			return err
		}
	}
	return client.lay(files)
}

// scriptFiles leaves out the files that plant a secret, unless the run step names them.
// With no service, a file that no other step names may be the script's module, and stays.
func (e *execution) scriptFiles() map[string][]byte {
	r := e.reproducer
	files := map[string][]byte{}
	for name, data := range r.Files {
		planter := len(r.Services) > 0 || names(r.Setup, name)
		if !planter || names(r.Run, name) || !usedIn(r, []string{string(data)}).anySecret() {
			files[name] = append([]byte{}, data...)
		}
	}
	return files
}

// clientEnv keeps secrets on the servers' side.
func (e *execution) clientEnv() map[string]string {
	env := maps.Clone(e.reproducer.Env)
	if len(e.reproducer.Services) > 0 {
		maps.DeleteFunc(env, func(_, value string) bool { return usedIn(e.reproducer, []string{value}).anySecret() })
	}
	return env
}
