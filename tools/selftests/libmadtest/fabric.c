// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fabric.h"
#include "os.h"

/* Loading is most of what a small case costs. A suite may choose to go without. */
#ifndef REUSE_FABRIC
#define REUSE_FABRIC	0
#endif

#define FENCE_VERSION	0xfe	/* which no agent can register */
#define FENCE_TID	0xfe9cefe9ceULL

static int control_fd(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = MUST(open(VFAB_DEVICE_PATH, O_RDWR));
	return fd;
}

/* The fabric that port_setup() loaded last, if no case has changed it since */
static struct rig *unspoilt;

static ATTRIBUTE(__constructor__) void share_between_cases(void)
{
	unspoilt = shared_alloc(sizeof(*unspoilt));
}

long fabric_ioctl(unsigned long request, void *arg)
{
	if (request != VFAB_IOC_GET_DEV)
		unspoilt->ports = 0;
	return sys(ioctl(control_fd(), request, arg));
}

static struct vfab_dev_spec dev_spec(unsigned int dev, const struct rig *rig)
{
	struct vfab_dev_spec spec = { .node = dev, .dev = dev };

	memcpy(spec.options, rig->options, sizeof(spec.options));
	if (getenv("MADTEST_DMA"))
		spec.options[VFAB_OPT_DMA] = 1;
	return spec;
}

/* Closing a umad file waits for its sends, so a failed case must let them go. */
static void release_sends(void)
{
	struct vfab_set_option release = { NEAR, VFAB_OPT_HOLD_SENDS, 0 };

	if (!unspoilt->ports)
		fabric_ioctl(VFAB_IOC_SET_OPTION, &release);
}

static void describe_node(const struct rig *rig, int end, struct vfab_node_spec *node,
			  struct vfab_port_spec *ports)
{
	bool is_switch = end == NEAR && rig->near_is_switch;
	uint64_t guid = end == NEAR ? NEAR_GUID : FAR_GUID;
	uint16_t lid = end == NEAR ? NEAR_LID : FAR_LID;

	*node = (struct vfab_node_spec){
		.guid = guid,
		.system_guid = guid,
		.type = is_switch ? VFAB_NODE_SWITCH : VFAB_NODE_CA,
		.num_ports = rig->ports,
		.flags = is_switch ? VFAB_NODE_ENHANCED_PORT0 : 0,
		.description = "test node",
	};

	for (int num = 0; num <= rig->ports; num++) {
		ports[num] = (struct vfab_port_spec){
			.peer_node = num ? !end : VFAB_NONE,
			.peer_port = num,
			.lanes = 4,
			.speed = VFAB_SPEED_QDR,
		};
		if (is_switch == !num) {
			ports[num].guid = guid + num;
			ports[num].lid = is_switch ? lid : lid + 0x100 * (num - 1);
			ports[num].lmc = rig->lmc;
		}
	}
}

void fabric_load(const struct rig *rig)
{
	struct vfab_dev_spec devs[] = { dev_spec(NEAR, rig), dev_spec(FAR, rig) };
	struct vfab_port_spec ports[2][rig->ports + 1];
	struct vfab_node_spec nodes[2] = {};
	struct vfab_load load = {
		.nodes = (uintptr_t)nodes,
		.ports = (uintptr_t)ports,
		.devs = (uintptr_t)devs,
		.num_nodes = 2,
		.num_ports = 2 * (rig->ports + 1),
		.num_devs = 1 + rig->far_is_local,
		.flags = VFAB_LOAD_ACTIVE,
	};

	/* ib_sa_add_one() asks about port 1, and a switch has only port 0. */
	if (rig->near_is_switch && file_exists("/sys/kernel/debug/kmemleak"))
		skip("the kernel's SA client reads out of bounds on a switch, and KASAN sees it");

	describe_node(rig, NEAR, &nodes[NEAR], ports[NEAR]);
	describe_node(rig, FAR, &nodes[FAR], ports[FAR]);
	CHECK_EQ(fabric_ioctl(VFAB_IOC_LOAD, &load), 0);
	atexit(release_sends);
}

long dev_try_add(unsigned int dev, const struct rig *rig)
{
	struct vfab_dev_spec spec = dev_spec(dev, rig);

	return fabric_ioctl(VFAB_IOC_ADD_DEV, &spec);
}

void dev_remove(unsigned int dev)
{
	CHECK_EQ(fabric_ioctl(VFAB_IOC_REMOVE_DEV, &dev), 0);
}

void dev_set(unsigned int dev, enum vfab_option option, uint32_t value)
{
	struct vfab_set_option set = { dev, option, value };

	CHECK_EQ(fabric_ioctl(VFAB_IOC_SET_OPTION, &set), 0);
}

void dev_fail_call(unsigned int dev, enum vfab_call call, uint32_t nth)
{
	dev_set(dev, VFAB_OPT_FAIL_ONLY, call);
	dev_set(dev, VFAB_OPT_FAIL_CALL, nth);
}

uint64_t dev_stat(unsigned int dev, enum vfab_stat stat)
{
	struct vfab_dev_info info = { .spec.dev = dev };

	CHECK_EQ(fabric_ioctl(VFAB_IOC_GET_DEV, &info), 0);
	return info.stats[stat];
}

int umad_index(const char *ibdev, unsigned int num)
{
	static const char prefix[] = "/sys/class/infiniband_mad/umad";
	int index = -ENODEV;
	glob_t found;

	if (glob(format("%s*", prefix), GLOB_NOSORT, NULL, &found))
		return index;
	for (char **dir = found.gl_pathv; *dir && index < 0; dir++) {
		const char *name = file_read(format("%s/ibdev", *dir));

		if (strlen(name) == strlen(ibdev) + 1 && !memcmp(name, ibdev, strlen(ibdev)) &&
		    file_read_number(format("%s/port", *dir)) == (long)num)
			index = atoi(*dir + strlen(prefix));
	}
	globfree(&found);
	return index;
}

struct port *port_find(unsigned int dev, unsigned int num)
{
	struct port *port = zalloc(sizeof(*port));
	int index = umad_index(dev == NEAR ? "vfab0" : "vfab1", num);

	CHECK_GE(index, 0);
	*port = (struct port){ .dev = dev, .num = num, .index = index, .tap = -1, .last_qp = 1 };
	return port;
}

struct port *port_tap(unsigned int dev, unsigned int num)
{
	struct port *port = port_find(dev, num);

	port->tap = MUST(open(VFAB_DEVICE_PATH, O_RDWR | O_NONBLOCK));
	MUST(ioctl(port->tap, VFAB_IOC_TAP, &(struct vfab_tap){ dev, num, VFAB_TAP_DIVERT }));
	return port;
}

const char *port_file(const struct port *port, const char *name)
{
	return format("/sys/class/infiniband/vfab%u/ports/%u/%s", port->dev, port->num, name);
}

void port_break_qp(const struct port *port, unsigned int qp)
{
	struct vfab_qp_id id = { port->dev, port->num, qp };

	CHECK_EQ(fabric_ioctl(VFAB_IOC_BREAK_QP, &id), 0);
}

struct port *port_setup(const struct rig *rig)
{
	if (REUSE_FABRIC && !memcmp(rig, unspoilt, sizeof(*rig))) {
		wait_until_idle();
		atexit(release_sends);
	} else {
		fabric_load(rig);
		if (!rig->options[VFAB_OPT_HOLD_SENDS])
			*unspoilt = *rig;
	}
	return port_tap(NEAR, rig->near_is_switch ? 0 : 1);
}

unsigned int qp_of_class(uint8_t class)
{
	return class != CLASS_SM && class != CLASS_DR;
}

long wire_try_send(struct port *port, const struct mad *mad, struct vfab_packet from)
{
	struct packet packet;
	long ret;

	if (from.src_qp == QP_OF_CLASS)
		from.src_qp = qp_of_class(mad->class);
	if (from.dest_qp == QP_OF_CLASS)
		from.dest_qp = qp_of_class(mad->class);
	from.dev = port->dev;
	from.port = from.port ?: port->num ?: 1;
	port->last_qp = from.dest_qp;

	packet.head = from;
	memcpy(packet.mad.b, mad->b, mad->len);
	ret = sys(write(control_fd(), &packet, sizeof(from) + mad->len));
	return ret < 0 ? ret : 0;
}

void wire_send_from(struct port *port, const struct mad *mad, struct vfab_packet from)
{
	long ret;

	WAIT_UNTIL((ret = wire_try_send(port, mad, from)) != -ENOBUFS);
	CHECK_EQ(ret, 0);
}

void make_gid(uint8_t gid[16], uint64_t guid)
{
	put_be(gid, 8, 0xfe80000000000000ULL);
	put_be(gid + 8, 8, guid);
}

struct vfab_packet with_grh(struct vfab_packet from)
{
	from.flags |= VFAB_PACKET_GRH;
	put_be(from.grh, 4, 0x65a12345);	/* traffic class 0x5a, flow label 0x12345 */
	put_be(from.grh + 4, 2, 280);
	from.grh[6] = 0x1b;			/* the next header is a BTH */
	from.grh[7] = 7;			/* hop limit */
	make_gid(from.grh + 8, FAR_GUID + 1);
	make_gid(from.grh + 24, NEAR_GUID + 1);
	return from;
}

bool wire_try_recv(struct port *port, struct packet *packet, int timeout_ms)
{
	long ret;

	while ((ret = sys(read(port->tap, packet, sizeof(packet->head) + OPA_MAD_SIZE))) == -EAGAIN)
		if (!timeout_ms || !poll_one(port->tap, POLLIN, timeout_ms))
			return false;
	CHECK_GE(ret, sizeof(packet->head));
	packet->mad.len = ret - sizeof(packet->head);
	return true;
}

struct packet __wire_recv(struct port *port)
{
	struct packet packet;

	if (!wire_try_recv(port, &packet, PATIENCE_MS))
		FAIL("nothing was sent");
	return packet;
}

static void send_fence(struct port *port)
{
	uint8_t class = port->last_qp ? CLASS_PLAIN : CLASS_SM;
	const struct mad *fence = MAD(.class = class, .version = FENCE_VERSION, .tid = FENCE_TID);

	wire_send_from(port, fence, FROM());
}

static bool recv_before_fence(struct port *port, struct packet *packet)
{
	if (!wire_try_recv(port, packet, PATIENCE_MS))
		FAIL("QP%u does not answer", port->last_qp);
	return tid_of(&packet->mad) != FENCE_TID;
}

void wire_drain(struct port *port, void (*take)(const struct packet *packet))
{
	struct packet packet;

	send_fence(port);
	while (recv_before_fence(port, &packet))
		if (take)
			take(&packet);
}

size_t wire_collect(struct port *port, struct packet *packets, size_t room)
{
	struct packet packet;
	size_t count = 0;

	for (int round = 0; round < 2; round++) {
		if (round)
			wait_until_idle();
		send_fence(port);
		while (recv_before_fence(port, &packet)) {
			if (count == room)
				FAIL("unexpected packet of %s", mad_describe(&packet.mad));
			packets[count++] = packet;
		}
	}
	return count;
}
