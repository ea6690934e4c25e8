// Passages in which a program prints an error, and the boot goes on.
const journal = (...lines) => lines.map(([second, line]) => `Mar 01 09:59:${second} host ${line}`).join('\n');

export const SURVIVED = {
  'curl retries a download': `+ curl -fsS --retry 3 -o /tmp/agent.tgz https://files.example.org/agent.tgz
curl: (56) Recv failure: Connection reset by peer
curl: (22) The requested URL returned error: 502
+ sha256sum -c agent.sha256
/tmp/agent.tgz: OK`,
  'wget gets a file at its second try': `--2025-03-01 09:59:01--  https://files.example.org/motd.txt
Connecting to files.example.org (files.example.org)|192.0.2.7|:443... failed: Connection timed out.
Retrying.
Connecting to files.example.org (files.example.org)|192.0.2.7|:443... connected.
HTTP request sent, awaiting response... 200 OK`,
  'an optional file is forbidden': `+ curl -fsS https://files.example.org/banner.txt
curl: (22) The requested URL returned error: 403
+ true
+ systemctl enable chronyd
Created symlink /etc/systemd/system/multi-user.target.wants/chronyd.service → /usr/lib/systemd/system/chronyd.service.`,
  'apt waits for its lock': `E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 811 (unattended-upgr)
E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), is another process using it?
Reading package lists...
Setting up socat (1.7.4.4-2) ...`,
  'a tool is missing': `/var/lib/cloud/instance/scripts/part-001: line 3: cowsay: command not found
Installed:
  tmux-3.2a-4.x86_64`,
  'credentials come late': `Unable to locate credentials. You can configure credentials by running "aws configure".
No credentials yet, trying again in 5 seconds
download: s3://example-config/motd to etc/motd`,
  'the AWS CLI is throttled once': `An error occurred (RequestLimitExceeded) when calling the CreateTags operation: Request limit exceeded.
Attempt 1 of 5 failed
Tagged the volumes`,
  'a name resolves at the second try': `curl: (6) Could not resolve host: inventory.example.org
Retrying in 2 seconds
Host added to the inventory`,
  'a local service is not up yet': `+ curl -fsS http://127.0.0.1:8125/ping
curl: (7) Failed to connect to 127.0.0.1 port 8125 after 0 ms: Couldn't connect to server
+ sleep 1`,
  'an agent outside the join is refused': journal(
    [10, 'backup-agent[700]: An error occurred (AccessDenied) when calling the PutObject operation: Access Denied'],
    [11, 'backup-agent[700]: Next run at 02:00'],
  ),
  'a unit starts at its second try': journal(
    [20, 'systemd[1]: Failed to start Raise network interfaces.'],
    [25, 'systemd[1]: Started Raise network interfaces.'],
  ),
  'a warning says that it goes on':
    'W0301 09:59:30.000000 700 tags.go:40] cannot read the tags, continuing without them: RequestLimitExceeded: Request limit exceeded.',
};
