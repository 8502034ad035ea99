package toolchain

func postgresDirs(search) []string {
	return newestFirst(glob("/usr", "lib/postgresql/*/bin", "pgsql-*/bin", "local/pgsql/bin"))
}

func mariadbDirs(search) []string {
	return []string{"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin"}
}
