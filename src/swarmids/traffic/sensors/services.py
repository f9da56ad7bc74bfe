"""Port numbers from the service names that some sensors print in their place."""

import re
import socket
from functools import lru_cache

# The common ones, so that a log reads the same on a machine that has no list of services.
_COMMON = """
tcpmux=1 echo=7 discard=9 systat=11 daytime=13 netstat=15 qotd=17 chargen=19 ftp-data=20 ftp=21
fsp=21 ssh=22 telnet=23 smtp=25 time=37 whois=43 nicname=43 tacacs=49 domain=53 bootps=67 bootpc=68
tftp=69 gopher=70 finger=79 http=80 www=80 www-http=80 kerberos=88 iso-tsap=102 acr-nema=104
poppassd=106 pop3=110 sunrpc=111 auth=113 nntp=119 ntp=123 epmap=135 loc-srv=135 netbios-ns=137
netbios-dgm=138 netbios-ssn=139 imap2=143 imap=143 snmp=161 snmp-trap=162 cmip-man=163
cmip-agent=164 mailq=174 xdmcp=177 bgp=179 smux=199 qmtp=209 z3950=210 ipx=213 ptp-event=319
ptp-general=320 pawserv=345 zserv=346 rpc2portmap=369 codaauth2=370 clearcase=371 ldap=389
svrloc=427 https=443 snpp=444 microsoft-ds=445 kpasswd=464 submissions=465 saft=487 isakmp=500
exec=512 biff=512 login=513 who=513 shell=514 syslog=514 printer=515 talk=517 ntalk=518 route=520
gdomap=538 uucp=540 klogin=543 kshell=544 dhcpv6-client=546 dhcpv6-server=547 afpovertcp=548
rtsp=554 nntps=563 submission=587 nqs=607 asf-rmcp=623 qmqp=628 ipp=631 ldaps=636 ldp=646 tinc=655
silc=706 kerberos-adm=749 kerberos4=750 kerberos-master=751 passwd-server=752 krb-prop=754
moira-db=775 moira-update=777 moira-ureg=779 spamd=783 domain-s=853 supfilesrv=871 rsync=873
ftps-data=989 ftps=990 telnets=992 imaps=993 pop3s=995 socks=1080 openvpn=1194 ms-sql-s=1433
ms-sql-m=1434 l2f=1701 l2tp=1701 pptp=1723 radius=1812 radius-acct=1813 mqtt=1883 ssdp=1900
nfs=2049 ndl-aas=3128 squid=3128 mysql=3306 ms-wbt-server=3389 svn=3690 ipsec-nat-t=4500 sip=5060
sip-tls=5061 xmpp-client=5222 xmpp-server=5269 mdns=5353 llmnr=5355 hostmon=5355 postgresql=5432
nrpe=5666 amqp=5672 rfb=5900 wsman=5985 wsmans=5986 x11=6000 redis=6379 ircd=6667 ircs-u=6697
http-alt=8080 webcache=8080 pcsync-https=8443 git=9418 webmin=10000 zabbix-agent=10050
zabbix-trapper=10051 memcache=11211
"""
_PORTS = {name: int(port) for name, port in re.findall(r"(\S+)=(\d+)", _COMMON)}


@lru_cache(maxsize=1 << 14)
def port_of(service: str) -> int | None:
    service = service.lower()
    if service in _PORTS or not re.fullmatch(r"[a-z0-9][a-z0-9_.+-]{0,31}", service):
        return _PORTS.get(service)
    try:
        return socket.getservbyname(service)  # from the machine's own list
    except OSError:
        return None
