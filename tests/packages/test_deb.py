import shutil

from installed import PROGRAMS, InstalledTap, check_in_root, check_programs, package, run


def test_lintian_finds_nothing():
    run("lintian", "--allow-root", "--fail-on=error,warning", package(".deb"))


def test_deb_brings_what_it_needs(root, authority):
    root.shell("dpkg --purge tzdata")
    shutil.copy(package(".deb"), root / "tmp")
    root.install("/tmp/*.deb")
    assert not root.has_development_packages()
    assert root.shell("dpkg --verify tap-gcs-files") == ""
    check_programs(root / "usr/bin")
    launcher = root.launcher(user="65534", folder="/job")
    check_in_root(root, InstalledTap(root / "job", *launcher, "tap-gcs-files"), authority)

    root.shell("dpkg --purge tap-gcs-files")
    assert not any((root / "usr/bin" / name).exists() for name in PROGRAMS)
