// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How the devices are named, numbered and found. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "madtest.h"

#define CLASS_DIR	"/sys/class/infiniband_mad"

static dev_t node_number(const char *path)
{
	struct stat st;

	MUST(stat(path, &st));
	CHECK_EQ(st.st_mode, S_IFCHR | 0600);
	return st.st_rdev;
}

static mode_t permissions(const char *path)
{
	struct stat st;

	MUST(stat(path, &st));
	return st.st_mode & 0777;
}

TEST(each_port_has_two_nodes_and_their_attributes)
{
	static const char * const names[] = { "vfab0\n", "vfab1\n" };

	fabric_load(RIG(.ports = 2, .far_is_local = true));
	CHECK_STR(file_read(CLASS_DIR "/abi_version"), "5\n");

	for (int n = 0; n < 4; n++) {
		CHECK_EQ(node_number(format("/dev/infiniband/umad%d", n)), makedev(231, n));
		CHECK_EQ(node_number(format("/dev/infiniband/issm%d", n)), makedev(231, 64 + n));
		for (int issm = 0; issm < 2; issm++) {
			MUST(chdir(format(CLASS_DIR "/%s%d", issm ? "issm" : "umad", n)));
			CHECK_STR(file_read("ibdev"), names[n / 2]);
			CHECK_STR(file_read("port"), n % 2 ? "2\n" : "1\n");
			CHECK_EQ(permissions("ibdev"), 0444);
			CHECK_EQ(permissions("port"), 0444);
		}
	}
}

TEST(lowest_free_number_is_taken)
{
	fabric_load(RIG(.far_is_local = true));
	dev_remove(NEAR);
	CHECK_EQ(umad_index("vfab1", 1), 1);
	CHECK_EQ(dev_try_add(NEAR, RIG()), 0);
	CHECK_EQ(umad_index("vfab0", 1), 0);
}

TEST(ibdev_follows_a_rename)
{
	fabric_load(RIG());
	shell("rdma dev set vfab0 name renamed");
	CHECK_STR(file_read(CLASS_DIR "/umad0/ibdev"), "renamed\n");
	CHECK_STR(file_read(CLASS_DIR "/issm0/ibdev"), "renamed\n");
}

TEST(two_hundred_ports_work)
{
	const char *devices;
	int dynamic;

	fabric_load(RIG(.ports = 100, .far_is_local = true));
	dynamic = major(node_number("/dev/infiniband/umad64"));
	devices = file_read("/proc/devices");
	CHECK(dynamic != 231);
	CHECK(strstr(devices, "231 infiniband_mad\n"));
	CHECK(strstr(devices, format("%d infiniband_mad\n", dynamic)));

	for (unsigned int n = 0; n < 200; n++) {
		struct port port = { .dev = n / 100, .num = 1 + n % 100, .index = n };
		struct agent agent = agent_open(&port, .qp = 0);
		struct route hop = { .count = 1, .path = { 0, port.num } };
		struct entry info;

		CHECK_EQ(node_number(umad_path(&port)),
			 n < 64 ? makedev(231, n) : makedev(dynamic, n - 64));
		CHECK_EQ(node_number(issm_path(&port)),
			 n < 64 ? makedev(231, 64 + n) : makedev(dynamic, 8128 + n - 64));
		MUST(close(MUST(open(issm_path(&port), O_RDONLY | O_NONBLOCK))));

		agent_send(agent, mad_set_route(SMP(.attr = ATTR_NODE_INFO), &hop),
			   .lid = LID_PERMISSIVE, .timeout_ms = LONG_MS);
		info = agent_read(agent);
		CHECK_EQ(get_be(info.mad.b + SMP_DATA + 20, 8),
			 (n < 100 ? FAR_GUID : NEAR_GUID) + port.num);
	}
}

TEST(file_has_no_position_and_no_mapping)
{
	int fd = umad_open(tapped_port());
	char buf[HDR + MAD_SIZE] = {};

	CHECK_EQ(sys(lseek(fd, 0, SEEK_CUR)), -ESPIPE);
	CHECK_EQ(sys(pread(fd, buf, sizeof(buf), 0)), -ESPIPE);
	CHECK_EQ(sys(pwrite(fd, buf, sizeof(buf), 0)), -ESPIPE);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	CHECK_EQ(errno, ENODEV);
}

TEST(file_permissions_are_the_only_access_control)
{
	struct port *port;

	fabric_load(RIG());
	port = port_tap(NEAR, 1);
	MUST(chown(umad_path(port), 1000, 1000));
	MUST(seteuid(1000));
	CHECK_EQ(sys(open(issm_path(port), O_RDONLY)), -EACCES);
	agent_send(agent_open(port, .class = CLASS_SM, .methods = METHOD(SET)),
		   MAD(.class = CLASS_SM));
	wire_recv(port);
}

TEST(open_files_pin_the_module)
{
	struct port *port = tapped_port();
	long before = file_read_number("/sys/module/ib_umad/refcnt");
	int umad = umad_open(port), issm = MUST(open(issm_path(port), O_RDONLY));

	dev_remove(NEAR);
	close(umad);
	CHECK_GE(file_read_number("/sys/module/ib_umad/refcnt"), before + 1);
	close(issm);
	CHECK_EQ(file_read_number("/sys/module/ib_umad/refcnt"), before);
}
