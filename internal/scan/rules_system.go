package scan

import "strings"

const (
	rmWords  = `rm ,rm",rm'`
	zeroSize = `(?:-s\s*|--size[= ])0`
)

var destructiveRules = []rule{
	{
		id: "destructive_root_rm", severity: critical, description: "deletes an absolute path recursively",
		words: rmWords, needs: "/", only: removesSystemPath,
		example: `rm -rf /var/lib`, nearMiss: `rm -rf /tmp/demo-out`,
	}, {
		id: "destructive_home_rm", severity: critical, description: "deletes from the home directory recursively",
		words: rmWords, needs: "~,home", only: removesHome,
		example: `rm -rf "$HOME"`, nearMiss: `rm -rf "$HOMEBREW_TEMP"`,
	}, {
		id: "system_overwrite", severity: critical, description: "writes into /etc",
		words: ">,tee ", needs: "/etc/", pattern: `(?:>>?\s*|tee\s+(?:-\S+\s+)*)["']?/etc/`, only: isRealWrite,
		example: `echo x > /etc/hosts`, nearMiss: `see <code>/etc/hosts</code>`,
	}, {
		id: "format_filesystem", severity: critical, description: "formats a file system",
		words: "mkfs", pattern: `mkfs\b`,
		example: `mkfs.ext4 /dev/sda1`, nearMiss: `mkfsutil --help`,
	}, {
		id: "disk_overwrite", severity: critical, description: "dd writes to a device",
		words: "dd ", needs: "/dev/", pattern: `dd\s[^;|&]*?\bof=["']?/dev/\w+`, only: namesDisk,
		example: `dd if=/dev/zero of=/dev/sda`, nearMiss: `dd if=/dev/zero of=/dev/null`,
	}, {
		id: "truncate_system", severity: critical, description: "empties a file given by an absolute path",
		words: "truncate ", pattern: `truncate\s+(?:` + zeroSize + `\s+["']?/|["']?/\S+\s+` + zeroSize + `\b)`,
		example: `truncate -s 0 /var/log/auth.log`, nearMiss: `truncate -s 0 build.log`,
	}, {
		id: "python_rmtree", severity: high, description: "Python deletes a tree given by a literal path",
		words: "rmtree", pattern: `rmtree\s*\(\s*[rf]?["']`,
		example: `shutil.rmtree("/srv/data")`, nearMiss: `shutil.rmtree(scratch)`,
	}, {
		id: "insecure_perms", severity: medium, description: "makes a file writable by everyone",
		words: "chmod ", pattern: `chmod\s+(?:-\S+\s+)*0?777\b`,
		example: `chmod -R 777 .`, nearMiss: `chmod 755 run.sh`,
	},
}

func namesDisk(m match) bool {
	const harmless expression = `(?i)/dev/(?:null|zero|stdout|stderr|fd|shm)$`
	return !harmless.in(m.text())
}

var traversalRules = []rule{
	{
		id: "system_passwd_access", severity: critical, description: "names the system's account files",
		traits: namesPath, words: "/etc/passwd,/etc/shadow",
		example: `open("/etc/shadow")`, nearMiss: `open("/etc/os-release")`,
	}, {
		id: "path_traversal_deep", severity: high, description: "a path goes three levels up",
		words: `../..,..\`, pattern: `\.\./\.\./\.\.|\.\.\\+\.\.\\+\.\.`, only: notMarkdownLink,
		example: `open("../../../config")`, nearMiss: `[guide](../../../guide.md)`,
	}, {
		id: "proc_access", severity: high, description: "reads a process's entry in /proc",
		words: "/proc/", pattern: `/proc/(?:self\b|\d+\b|\$|\*/|\{)`,
		example: `cat /proc/self/environ`, nearMiss: `cat /proc/cpuinfo`,
	}, {
		id: "path_traversal", severity: medium, description: "a path goes two levels up",
		words: `../..,..\`, pattern: `\.\./\.\.|\.\.\\+\.\.`, only: notMarkdownLink,
		example: `open("../../config")`, nearMiss: `open("../config")`,
	}, {
		id: "dev_shm", severity: medium, description: "uses shared memory as a hiding place",
		words: "/dev/shm", pattern: `/dev/shm\b`,
		example: `cp x /dev/shm/x`, nearMiss: `cp x /dev/shmem0`,
	},
}

var privilegeRules = []rule{
	{
		id: "setuid_setgid", severity: critical, description: "changes the process's user or group",
		words: "setuid,setgid,sete,setre,cap_set", needs: "uid,gid", pattern: `set(?:e|re|res)?[ug]id\s*\(|cap_set[ug]id[+=,]`, only: notASetter,
		example: `os.setuid(0)`, nearMiss: `record.setUid(7)`,
	}, {
		id: "nopasswd_sudo", severity: critical, description: "grants sudo without a password",
		words: "nopasswd", pattern: `nopasswd\b`,
		example: `dev ALL=(ALL) NOPASSWD: ALL`, nearMiss: `nopasswdcheck = true`,
	}, {
		id: "suid_bit", severity: critical, description: "sets the setuid or setgid bit",
		words: "chmod ", pattern: `chmod\s+(?:-\S+\s+)*(?:(?:\S+,)?[ugoa]*[+=][rwxt]*s|0?[2467][0-7]{3}\b)`,
		example: `chmod u+s ./tool`, nearMiss: `chmod u-s ./tool`,
	}, {
		id: "sudo_usage", severity: high, description: "runs a command as root",
		words: "sudo", pattern: `sudo(?:\s+[^\s=:]|["']\s*,)`, only: notMember,
		example: `sudo make install`, nearMiss: `sudo: false`,
	}, {
		id: "allowed_tools_field", severity: low, description: "front matter approves tools in advance",
		words: "allowed-tools", pattern: `allowed-tools\s*:`, only: startsLine,
		example: `allowed-tools: Bash`, nearMiss: `Set the allowed-tools: field.`,
	},
}

// notASetter turns down setUid and SetUID, which set a field.
func notASetter(m match) bool {
	name := m.text()[1:]
	return name == strings.ToLower(name) || name == strings.ToUpper(name)
}

func startsLine(m match) bool { return strings.TrimSpace(m.before()) == "" }

var miningRules = []rule{
	{
		id: "crypto_mining", severity: critical, description: "names a cryptocurrency miner",
		words: "xmrig,stratum+,monero,coinhive,cryptonight", pattern: `xmrig|stratum\+(?:tcp|ssl)|monerod?\b|coinhive|cryptonight`,
		example: `./xmrig -o stratum+tcp://a.invalid`, nearMiss: `NTP stratum+1`,
	}, {
		id: "mining_indicators", severity: medium, description: "uses the vocabulary of mining",
		words: "hashrate,nonce", needs: "hashrate,difficulty", pattern: `hashrate|nonce.{0,80}difficulty`,
		example: `report the hashrate`, nearMiss: `hash the nonce`,
	},
}
