package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

func dotnetDirs(s search) []string {
	dirs := []string{os.Getenv("DOTNET_ROOT")}
	for _, dir := range s.path {
		// conda keeps it here, and only an activated environment has that on PATH.
		dirs = append(dirs, filepath.Join(dir, "../lib/dotnet"))
	}
	return append(dirs, filepath.Join(s.home, ".dotnet"), "/usr/share/dotnet")
}

func configureDotnet(a *assembly, found *installation) error {
	a.setenv(
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_NOLOGO=1", "DOTNET_SKIP_FIRST_TIME_EXPERIENCE=1",
		"DOTNET_GENERATE_ASPNET_CERTIFICATE=false", "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH=false",
		"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=1",
		// Build servers would outlive the build.
		"MSBUILDDISABLENODEREUSE=1", "DOTNET_CLI_USE_MSBUILD_SERVER=0", "UseSharedCompilation=false",
		"MSBUILDTERMINALLOGGER=off", "NuGetAudit=false", "RestoreIgnoreFailedSources=true", "NUGET_CERT_REVOCATION_MODE=offline",
		// W^X maps a file larger than the disk limit.
		"DOTNET_EnableWriteXorExecute=0", "DOTNET_EnableDiagnostics=0", "DOTNET_LTTNG=0", "DOTNET_gcServer=0", "DOTNET_TieredPGO=0",
	)
	a.sizeEnv(func(cpus, memoryMB int) []string {
		return []string{fmt.Sprint("DOTNET_PROCESSOR_COUNT=", cpus), fmt.Sprintf("DOTNET_GCHeapHardLimit=%x", memoryMB*3/4<<20)}
	})
	if found.prefix == "" {
		return nil
	}
	a.setenv("DOTNET_ROOT=" + found.prefix)
	if len(glob("/usr", "lib*/libicuuc.so.*", "lib/*-linux-*/libicuuc.so.*")) == 0 {
		a.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
	}
	if conda := filepath.Dir(filepath.Dir(found.prefix)); isDir(filepath.Join(conda, "conda-meta")) {
		a.Visible = append(a.Visible, filepath.Join(conda, "lib"))
	}
	if packages := a.userDir("NUGET_PACKAGES", ".nuget/packages"); packages != "" {
		a.Throwaway = append(a.Throwaway, packages)
		a.setenv("NUGET_PACKAGES=" + packages)
	}
	return nil
}
