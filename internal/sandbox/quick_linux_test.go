//go:build !slow

package sandbox

import (
	"os"
	"slices"
	"strings"

	"proofgate/internal/sandbox/imagetest"
)

func testImage() imagetest.Contents { return imagetest.Python() }

// runsInContainers leaves the other tests to the build tag slow, since a container takes long to start.
func runsInContainers(test string) bool {
	chosen := strings.Fields("KeepsTheHostOutOfReach ProtectsTheTarget ReadsResultsSafely LeavesNothingWhenKilled Loopback")
	if os.Geteuid() == 0 {
		chosen = append(chosen, strings.Fields(`KeepsTheHostsAttributesAndNames PassesNothingDown ShieldsItsInit RefusesRiskySystemCalls
			BoxesShareNothing ReportsEveryCap TimesOutAFlood RunsOrdinaryCode Snapshots Dials MovesFilesAsOnOneDisk HearsEveryLoopbackAddress
			SavesWhatIsOutsideTheWorkspace LetsAShortTraversalOutOfADeepCheckout NamesTheCapThatEndsItsInit`)...)
	}
	return slices.Contains(chosen, strings.TrimPrefix(test, "TestBackend"))
}
