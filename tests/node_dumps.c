/* Drafts of a node from NCCL's topology XML and from nvidia-smi. */
#include "tests/support.h"

/* The keys of a drafted platform as one line, and then the warnings. The draft must also run. */
static char *draft(const char *path)
{
    g_auto(fc_outcome) run =
        fc_test_shell("fabricast platform import '%s' -o node.yaml && tr -s '\\n ' ' ' <node.yaml "
                      "&& fabricast run --platform node.yaml --nodes 2 "
                      "--collective allreduce --size 1MiB >/dev/null",
                      path);
    g_assert_cmpint(run.status, ==, 0);
    return g_strconcat(run.out, "\n", run.err, NULL);
}

#define GPU(bus, links)                                                                            \
    "<pci busid='" bus "' class='0x060400' link_speed='2.5 GT/s PCIe' link_width='1'>"             \
    "<pci class='0x030200' link_speed='16.0 GT/s PCIe' link_width='16'><gpu sm='80' "              \
    "gdr='1'>" links "</gpu></pci>"                                                                \
    "<pci class='0x020700'><nic><net name='mlx5_0' speed='200000' gdr='1'/></nic></pci></pci>"
#define TO_SWITCH(count) "<nvlink target='f' count='" count "' tclass='0x068000'/>"
#define TO_GPU "<nvlink target='g' count='6' tclass='0x030200'/>"
#define HOST(hash, inside)                                                                         \
    "<cpu host_hash='" hash "' arch='x86_64' vendor='AuthenticAMD'>" inside "</cpu>"
#define STORAGE_NIC "<nic><net name='eth0' speed='25000' gdr='0'/></nic>"

FC_TEST(nccls_dump_gives_the_gpus_their_links_and_the_fabrics_nics)
{
    fc_test_write(
        "dump.xml",
        "\xef\xbb\xbf<?xml version='1.0'?>\r\n<!-- mine -->\r\n<system version='1'>\r\n" HOST(
            "1", GPU("a", TO_SWITCH("12")) GPU("b", TO_SWITCH("12")) STORAGE_NIC) "</system>\r\n");
    g_autofree char *text = draft("dump.xml");
    assert_contains(text, "ranks_per_node: 2 device: a100 host: amd pcie: pcie4 internal: nvlink3 "
                          "nics: 2 network: {link: hdr}");
    assert_contains(text, "2 of the file's 3 NICs");
}

FC_TEST(a_dump_shows_a_mesh_missing_links_and_a_domain_of_hosts)
{
    fc_test_write("mesh.xml", "<system>" HOST("1", GPU("a", TO_GPU TO_GPU) GPU("b", TO_GPU TO_GPU)
                                                       GPU("c", TO_GPU TO_GPU)) "</system>");
    fc_test_write("half.xml", "<system>" HOST("1", GPU("a", TO_SWITCH("6"))
                                                       GPU("b", TO_SWITCH("6"))) "</system>");
    fc_test_write("rack.xml", "<system>" HOST("1", GPU("a", TO_SWITCH("12")))
                                  HOST("2", GPU("a", TO_SWITCH("12"))) "</system>");
    g_autofree char *mesh = draft("mesh.xml"), *half = draft("half.xml"), *rack = draft("rack.xml");
    assert_contains(mesh, "internal: nvlink3 internal_topology: mesh");
    assert_contains(half, "internal: {preset: nvlink3, bandwidth: 150GB/s}");
    assert_contains(rack, "ranks_per_node: 1 ");
    assert_contains(rack, "domain_size: 2 nics: 1");
}

FC_TEST(the_matrix_of_nvidia_smi_gives_the_links_and_the_nics_beside_the_gpus)
{
    fc_test_write(
        "smi.txt",
        "$ nvidia-smi topo -m\r\n\t\x1b[4mGPU0\tGPU1\tGPU2\tGPU3\tmlx5_0\tmlx5_1\tmlx5_2\tCPU "
        "Affinity\x1b[0m\r\n"
        "GPU0\t X \tNV4\tNV4\tNV4\tPIX\tSYS\tNODE\t0-7\r\nGPU1\tNV4\t X "
        "\tNV4\tNV4\tPIX\tSYS\tNODE\t0-7\r\n\r\n"
        "GPU2\tNV4\tNV4\t X \tNV4\tSYS\tPXB\tSYS\t8-15\r\nGPU3\tNV4\tNV4\tNV4\t X "
        "\tSYS\tPXB\tSYS\t8-15\r\n");
    g_autofree char *text = draft("smi.txt");
    assert_contains(
        text, "ranks_per_node: 4 device: a100 internal: nvlink3 internal_topology: mesh nics: 2");
    assert_contains(text, "nodes.device is assumed to be a100");
    assert_contains(text, "so hdr is assumed");
}

FC_TEST(a_file_that_does_not_show_a_node_is_refused)
{
    fc_test_write("cut.xml", "<system><cpu><pci class='0x030200'>");
    fc_test_refused(2, "the XML is broken or cut short", "platform import cut.xml");
    fc_test_write("hints.xml", "<system><cpu><pci busid='a'/></cpu></system>");
    fc_test_refused(2, "does not say which devices are GPUs", "platform import hints.xml");
    fc_test_write("short.txt", "GPU0 GPU1 GPU2\nGPU0 X NV4\n");
    fc_test_refused(2, "short.txt:2:1: this row has fewer cells", "platform import short.txt");
}

/* The expected figures are those of the folder's SOURCE.md. */
FC_TEST(real_files_of_nodes_are_drafted_as_their_sources_describe_them)
{
    static const char *const cases[][3] = {
        {"aws-p4d.xml", "ranks_per_node: 8 device: a100", "nics: 4 network: {link: efa}"},
        {"azure-ncv4.xml", "ranks_per_node: 4 device: a100", "internal: pcie4"},
        {"azure-ndv4.xml", "ranks_per_node: 8 device: a100", "nics: 8 network: {link: hdr}"},
        {"azure-ndv5.xml", "ranks_per_node: 8 device: h100", "nics: 8 network: {link: ndr}"},
        {"dump-b200-vm.xml", "ranks_per_node: 8 device: b200", "nics: 8 network: {link: ndr}"},
        {"dump-h100-ibm-vm.xml", "device: h100 host: intel pcie: pcie5",
         "nics: 8 network: {link: roce-200}"},
        {"dump-mi300x.xml", "ranks_per_node: 8 device: mi300x",
         "internal: xgmi internal_topology: mesh nics: 8"},
        {"smi-2gpu-phb.txt", "ranks_per_node: 2", "internal: pcie"},
        {"smi-8gpu-12nic.txt", "ranks_per_node: 8", "internal: nvlink4 nics: 8"},
        {"smi-a100.txt", "ranks_per_node: 8 device: a100", "internal: nvlink3"}};
    const char *folder = fc_test_shared("samples/nodes");
    for (size_t i = 0; folder && i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(folder, cases[i][0], NULL), *text = draft(path);
        assert_contains(text, cases[i][1]);
        assert_contains(text, cases[i][2]);
    }
}
