package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

func javaDirs(s search) []string {
	return []string{filepath.Join(os.Getenv("JAVA_HOME"), "bin"), filepath.Join(s.home, ".sdkman/candidates/java/current/bin")}
}

func configureJava(a *assembly, found *installation) error {
	// The JVM sizes its heap and thread pools by the host, since a box does not show its limits.
	a.sizeEnv(func(cpus, memoryMB int) []string {
		return []string{fmt.Sprintf("JAVA_TOOL_OPTIONS=-Xmx%dm -XX:ActiveProcessorCount=%d -XX:TieredStopAtLevel=1 -XX:-UsePerfData", memoryMB/2, cpus)}
	})
	if found.prefix != "" {
		a.setenv("JAVA_HOME=" + found.prefix)
	}
	if repository := a.userDir("", ".m2/repository"); repository != "" {
		a.setenv("MAVEN_OPTS=-Dmaven.repo.local=" + repository)
	}
	a.setenv("MAVEN_ARGS=--offline --batch-mode")
	return nil
}

func configureJavac(a *assembly, _ *installation) error { return a.useProgram("java") }
