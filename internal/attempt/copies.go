package attempt

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/sandbox"
	"proofgate/internal/workspace"
)

func copiesOf(revision *workspace.Revision, targets []string) (copies []string) {
	for _, target := range targets {
		copies = append(copies, revision.Copies(target)...)
	}
	return copies
}

// CopiesNote names what may have been loaded in the targets' place, for the end of a reason. It may be "".
func CopiesNote(revision *workspace.Revision, targets []string) string {
	copies := copiesOf(revision, targets)
	if len(copies) == 0 {
		return ""
	}
	return "; the workspace has another copy of the target, which may be what was loaded: " +
		strings.Join(copies[:min(3, len(copies))], ", ") + "; install the project as a link or in editable mode"
}

// wasInstalled reports whether a copy of the place's file was installed before the gate ran. However like that file
// it is, the rest of its package is no revision's.
func (s Scene) wasInstalled(file string) bool {
	if path.IsAbs(file) {
		return !strings.HasPrefix(file, s.Target.Scratch+"/") && !strings.HasPrefix(file, "/tmp/")
	}
	stage := s.Target.Stage
	found, exists := stage.Revision.Locate(file)
	built := func(layer *sandbox.Layer) bool { return layer.Dir != "" && layerHolds(layer.Dir, file) }
	// The first layer is the checkout.
	return exists && found.Dependency && !slices.ContainsFunc(stage.Tree.Layers[min(1, len(stage.Tree.Layers)):], built)
}
