# Written for RHEL 9 and its like. docs/installing.md says how to build it, and what has been tried.

Name:           sluice
Version:        0.1.0
Release:        1%{?dist}
Summary:        Batch scheduler for clusters
License:        Apache-2.0 AND MIT
Source0:        sluice-%{version}.tar.gz
# The page's charts are drawn by dygraphs 2, which is compiled in.
Source1:        dygraph.min.js
Source2:        dygraph.css

BuildRequires:  gcc make cmake pkgconf python3 >= 3.9
BuildRequires:  protobuf-c-compiler protobuf-c-devel libevent-devel sqlite-devel openssl-devel
BuildRequires:  jansson-devel xxhash-devel uthash-devel zlib-devel libpq-devel hwloc-devel
BuildRequires:  pam-devel libcurl-devel libyaml-devel
Requires:       pam
Recommends:     logrotate

# The project sets its own optimisation and hardening, and links its command at a fixed address.
%undefine _auto_set_build_flags

%description
Queues say who may run what, where, under which limits and ahead of whom. Sluice
reads the files and answers to the commands of LSF, and of Torque with Maui, and
it schedules Kubernetes pods. This package puts only "sluice" in /usr/bin, and so
can stand beside another scheduler.

%package lsf
Summary:        LSF's command names, for Sluice
BuildArch:      noarch
Requires:       %{name} = %{version}-%{release}

%description lsf
Puts Sluice's bsub, bjobs, badmin and the rest in /usr/bin.

%package torque
Summary:        Torque's and Maui's command names, for Sluice
BuildArch:      noarch
Requires:       %{name} = %{version}-%{release}
Conflicts:      torque-client slurm-torque

%description torque
Puts Sluice's qsub, qstat, showq and the rest in /usr/bin.

%prep
%setup -q
mkdir dygraphs
cp %{SOURCE1} %{SOURCE2} dygraphs/

%build
cmake -S . -B build -DDYGRAPHS="$PWD/dygraphs"
cmake --build build %{?_smp_mflags} --target manuals

%install
DESTDIR=%{buildroot} packaging/install build %{_prefix} sluice lsf torque
# rpm keeps its own lists, and compresses the public manual pages.
for component in sluice lsf torque; do
    sed -e '\,^/etc/,d' -e '\,^%{_prefix}/lib/sluice/,d' -e '\,^%{_datadir}/doc/,d' \
        -e '\,^%{_mandir}/,s,$,*,' \
        %{buildroot}%{_prefix}/lib/sluice/installed/$component >$component.files
done
rm -r %{buildroot}%{_prefix}/lib/sluice/installed

# A first installation starts nothing: a host that is to join a cluster must not first found one.
%posttrans
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl try-restart sluice.service sluice-web.service
fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now sluice.service sluice-web.service
fi

%files -f sluice.files
%{_prefix}/lib/sluice
%doc %{_datadir}/doc/sluice
%config(noreplace) /etc/logrotate.d/sluice

%files lsf -f lsf.files

%files torque -f torque.files
